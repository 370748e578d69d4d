/** The arguments of a slash command. */

import { existsSync } from "node:fs";
import { resolve } from "node:path";

const WORD = /(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])+/gs;
const QUOTED = /"([^"]*)"|'([^']*)'|\\(.)/gs;

/** Quotes and backslashes keep a word together, as in a shell, but nothing is expanded. */
export function splitWords(line: string, cwd: string): string[] {
  if (line.replace(WORD, "").trim()) {
    throw new Error(`A quote is not closed. Put a text that has an apostrophe in double quotes: "it's.md".`);
  }
  const words = (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2$3"));
  return words.map((word) => withoutMention(word, cwd));
}

/** Pi's file picker, and some models, put `@` before a path. */
export function withoutMention(word: string, cwd: string): string {
  const isRevision = /^@($|[{~^])/.test(word);
  return word.startsWith("@") && !isRevision && !existsSync(resolve(cwd, word)) ? word.slice(1) : word;
}
