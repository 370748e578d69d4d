"""In each language: a function and a method are edited, a constant is removed, and a helper is newly called.

Each line in the other files says by a word in capitals whether the reviewer needs it.
"""

import re

import pytest

from support.prompts import related_code

PYTHON = {
    "shop/prices.py": """
from shop.tax import round_tax
«OLD_RATE = 7¦»

def net_price(«gross¦cents»):
    return «gross¦round_tax(cents)»

class Basket:
    def get(self, «key¦key, default»):
        return key
""",
    "shop/tax.py": "def round_tax(WANTED_signature):\n    return 1\n\n\ndef other(UNWANTED_neighbour):\n    return 2\n",
    "web/cart.py": """
from shop import prices
from shop.prices import Basket, net_price as net

# net_price UNWANTED_comment
def total(basket: Basket):
    WANTED_alias = net(10)
    WANTED_method = basket.get(1)
    WANTED_constant = prices.OLD_RATE
""",
    "web/other.py": "def f(options):\n    return options.get('UNWANTED_get')\n",
    "web/own.py": "def net_price(x):\n    return x\n\n\nUNWANTED_own = net_price(1)\n",
}
JAVASCRIPT = {
    "shop/prices.js": """
const { roundTax } = require('./tax');
«exports.OLD_RATE = 7;¦»

exports.netPrice = function («gross¦cents») {
  return «gross¦roundTax(cents)»;
};

class Basket {
  get(«key¦key, fallback») {
    return key;
  }
}
""",
    "shop/tax.js": "const roundTax = (WANTED_signature) => 1;\nmodule.exports = { roundTax };\n",
    "web/cart.js": """
const prices = require('../shop/prices');
const { netPrice: net } = require('../shop/prices');

function total(basket) {
  const WANTED_alias = net(10);
  const WANTED_method = basket.get(1);
  const WANTED_constant = prices.OLD_RATE;
}
""",
    "web/other.js": "new Map().get('UNWANTED_get');\nconst UNWANTED_string = 'netPrice(1)';\n",
}
TYPESCRIPT = {
    "shop/prices.ts": """
import { roundTax } from './tax';
«export const OLD_RATE = 7;¦»

export const netPrice = («gross¦cents»: number): number => {
  return «gross¦roundTax(cents)»;
};

export class Basket<T> {
  async get(«key: T¦key: T, fallback: T»): Promise<T> {
    return key;
  }
}
""",
    "shop/tax.ts": "export function roundTax<T>(\n  amount: T,\n  WANTED_signature?: number,\n) {\n  return 1;\n}\n",
    "shop/index.ts": "export * from './prices';\n",
    "web/cart.tsx": """
import { Basket, OLD_RATE, netPrice } from '@app/shop';

export function Total({ basket }: { basket: Basket<number> }) {
  const WANTED_method = basket.get(1);
  const WANTED_constant = OLD_RATE;
  return <b id="WANTED_call">{netPrice(10)}</b>;
}
""",
    "web/Price.svelte": """
<script>
  import { netPrice } from '../shop/prices';
  const WANTED_component = netPrice(1);
</script>
""",
    "web/other.ts": "new Map().get('UNWANTED_get');\n",
}
GO = {
    "shop/prices.go": """
package shop

import "example.invalid/app/tax"

«const OldRate = 7¦»

func NetPrice(«gross¦cents» int) int {
\treturn «gross¦tax.Round(cents)»
}

func (b *Basket) Get(«key¦key, fallback» int) int {
\treturn key
}
""",
    "tax/tax.go": "package tax\n\nfunc Round(WANTED_signature int) int {\n\treturn 1\n}\n",
    "geometry/round.go": "package geometry\n\nfunc Round(UNWANTED_namesake int) int {\n\treturn 1\n}\n",
    "web/cart.go": """
package web

import "example.invalid/app/shop"

func total(basket *shop.Basket) {
\tWANTED_call := shop.NetPrice(10)
\tWANTED_method := basket.Get(1)
\tWANTED_constant := shop.OldRate
}
""",
    "api/other.go": 'package api\n\nfunc f() {\n\theader.Get("UNWANTED_get")\n}\n',
}
RUST = {
    "src/prices.rs": """
use crate::tax::round_tax;
«pub const OLD_RATE: u32 = 7;¦»

pub fn net_price(«gross¦cents»: u32) -> u32 {
    «gross¦round_tax(cents)»
}

impl<T> Basket<T> {
    pub fn get(&self, «key: u32¦key: u32, fallback: u32») -> u32 {
        key
    }
}
""",
    "src/tax.rs": "pub(crate) fn round_tax<T>(WANTED_signature: T) -> u32 {\n    1\n}\n",
    "src/web/cart.rs": """
use crate::prices::{self, net_price, Basket};

fn total(basket: &Basket<u32>) {
    println!("WANTED_macro {}", net_price(10));
    let WANTED_method = basket.get(1);
    let WANTED_constant = prices::OLD_RATE;
}
""",
    "src/web/other.rs": 'fn f() {\n    map.get("UNWANTED_get");\n}\n',
}
JAVA = {
    "shop/Basket.java": """
package shop;

import tax.Tax;

public class Basket {
    «public static final int OLD_RATE = 7;¦»

    public static int netPrice(int «gross¦cents») {
        return «gross¦Tax.round(cents)»;
    }

    public int get(«int key¦int key, int fallback») {
        return key;
    }
}
""",
    "tax/Tax.java": "package tax;\n\nclass Tax {\n  static List<Integer> round(int WANTED_signature) {\n  }\n}\n",
    "web/Cart.java": """
package web;

import static shop.Basket.netPrice;
import shop.Basket;

class Cart {
    void total(Basket basket) {
        int WANTED_call = netPrice(10);
        Function<Integer, Integer> WANTED_reference = Basket::netPrice;
        int WANTED_method = basket.get(1);
        int WANTED_constant = Basket.OLD_RATE;
    }
}
""",
    "web/Other.java": 'package web;\n\nclass Other {\n  Object o = map.get("UNWANTED_get");\n}\n',
}
C = {
    "shop/prices.c": """
#include "tax.h"

static int scale(int «gross¦cents») {
  return 1;
}

int
net_price(int «gross¦cents»)
{
  return «gross¦round_tax(cents)»;
}
""",
    "shop/rates.h": "#define NEW_RATE 8\n«#define OLD_RATE 7¦»\n",
    "shop/prices.h": "int net_price(int WANTED_prototype);\n#define WANTED_macro(x) net_price(x)\n",
    "shop/tax.h": "const char *round_tax(int WANTED_signature);\n",
    "web/cart.c": """
#include "prices.h"

int total(void) {
  int WANTED_call = net_price(10);
  int WANTED_constant = OLD_RATE;
}
""",
    "web/other.c": "int f(void) {\n  int UNWANTED_static = scale(1);\n}\n",
}
CPP = {
    "shop/basket.cc": """
#include "shop/basket.h"
#include "shop/tax.h"

namespace shop {
«const int kOldRate = 7;¦»

int NetPrice(int «gross¦cents») {
  return «gross¦tax::RoundTax<int>(cents)»;
}

int Basket::Get(«int key¦int key, int fallback») const {
  return key;
}
}
""",
    "shop/basket.h": "namespace shop {\nclass Basket {\n public:\n  int Get(int WANTED_declaration) const;\n};\n}\n",
    "shop/tax.h": "namespace tax {\ntemplate <class T>\nT& RoundTax(T WANTED_signature) {\n  return 1;\n}\n}\n",
    "web/cart.cpp": """
#include "shop/basket.h"

int Total(shop::Basket* basket) {
  int WANTED_call = shop::NetPrice(10);
  int WANTED_method = basket->Get(1);
  int WANTED_constant = shop::kOldRate;
}
""",
    "web/other.cc": 'void F() {\n  cache.Get("UNWANTED_get");\n}\n',
}
PROJECTS = {
    **{"Python": PYTHON, "JavaScript": JAVASCRIPT, "TypeScript": TYPESCRIPT, "Go": GO},
    **{"Rust": RUST, "Java": JAVA, "C": C, "C++": CPP},
}


def version(project, side):
    """`«old¦new»` marks each edit."""
    return {path: re.sub("«(.*?)¦(.*?)»", rf"\{side}", text.lstrip("\n")) for path, text in project.items()}


def crowd(project):
    """Unrelated files, in which a name like `get` is as common as it is in any real project."""
    path, text = next((path, text) for path, text in project.items() if "other" in path.lower())
    return {f"far/{number}/{path}": text for number in range(12)}


@pytest.mark.parametrize("language", PROJECTS)
def test_uses_and_signatures_are_shown_and_namesakes_are_not(repo, language):
    project = PROJECTS[language]
    repo.land(version(project, 1) | crowd(project))
    repo.write(version(project, 2))
    related = related_code(repo)
    assert set(re.findall(r"\w*WANTED_\w+", related)) == set(re.findall(r"\bWANTED_\w+", "".join(project.values())))


def test_a_file_saved_on_windows_gives_the_same_lines(repo):
    def as_saved(files):
        return {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}

    repo.land(as_saved(version(PYTHON, 1)))
    repo.write(as_saved(version(PYTHON, 2)))
    related = related_code(repo)
    assert "   6 |     WANTED_alias = net(10)\n" in related
    assert "   1 | def round_tax(WANTED_signature):\n" in related
