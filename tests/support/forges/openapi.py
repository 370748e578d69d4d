"""Checks a request against GitHub's own description of its REST API."""

import json
import re
from functools import cache

import jsonschema_rs

from support.programs import package


@cache
def _description():
    return json.loads((package("@octokit/openapi") / "generated/api.github.com.json").read_bytes())


@cache
def _operations(method):
    """Those with the fewest variables come first, so that `pulls/comments` is not taken for a pull request."""
    paths = _description()["paths"]
    templates = sorted((path for path in paths if method in paths[path]), key=lambda path: path.count("{"))
    return [(re.compile(re.sub(r"\{.*?\}", "([^/]+)", path)), path, paths[path][method]) for path in templates]


def _strict(node):
    """With its references filled in, and closed to unknown fields, which GitHub would ignore without a word."""
    if isinstance(node, list):
        return [_strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return _strict(_description()["components"][kind][name])
    filled = {key: _strict(value) for key, value in node.items()}
    return filled | {"additionalProperties": False} if "properties" in node else filled


def _errors(schema, value):
    return [error.message for error in jsonschema_rs.Draft4Validator(schema).iter_errors(value)]


def violations(method, path, query, body):
    for pattern, template, operation in _operations(method.lower()):
        if found := pattern.fullmatch(path):
            given = dict(zip(re.findall(r"\{(.*?)\}", template), found.groups(), strict=True)) | query
            return _parameter_errors(operation, given) + _body_errors(operation, body)
    return [f"There is no {method} {path}"]


def _parameter_errors(operation, given):
    described = {parameter["name"]: parameter["schema"] for parameter in _strict(operation.get("parameters", []))}
    errors = [f"There is no parameter {name}" for name in given if name not in described]
    for name in given.keys() & described.keys():
        is_number = described[name].get("type") == "integer" and given[name].isdecimal()
        errors += _errors(described[name], int(given[name]) if is_number else given[name])
    return errors


def _body_errors(operation, body):
    if "requestBody" not in operation:
        return [] if body is None else ["It takes no body"]
    return _errors(_strict(operation["requestBody"]["content"]["application/json"]["schema"]), body)
