/** What every tool shares: its definition from `tools.json`, a result for the model, and a few lines for the user. */

import { readFileSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { TSchema } from "typebox";
import { drawn } from "./drawing.ts";
import { callTool } from "./engine.ts";
import { firstFew, printable } from "./screen.ts";

export interface Outcome {
  /** A text goes to the model as it is, and anything else as JSON. */
  result: unknown;
  shown: string;
}

interface Definition {
  label: string;
  description: string;
  /** The tool's line in the system prompt. */
  promptSnippet?: string;
  parameters: TSchema;
}

/** `showMeanwhile` sets what the user sees until there is an outcome. */
type Run<Arguments> = (
  args: Arguments,
  ctx: ExtensionContext,
  name: string,
  showMeanwhile: (text: string) => void,
) => Promise<Outcome>;

// Claude Code's tools come from the same file.
const DEFINITIONS = JSON.parse(readFileSync(new URL("../tools.json", import.meta.url), "utf8"));

/** The `run` of a tool whose result is a list of named things. */
export function listing(whenEmpty: string): Run<object> {
  return async (args, ctx, name) => {
    const entries = await callTool<{ name: string }[]>(name, args, ctx);
    const names = entries.map((entry) => entry.name);
    return { result: entries, shown: firstFew(names, 20).join(", ") || whenEmpty };
  };
}

export function registerTool<Arguments>(pi: ExtensionAPI, name: string, run: Run<Arguments>): void {
  const { label, description, promptSnippet, parameters }: Definition = DEFINITIONS[name];
  pi.registerTool<TSchema, { shown?: string }>({
    name,
    label,
    description,
    promptSnippet,
    parameters,
    // A review or a gate must see the edits that the model asked for before it.
    executionMode: "sequential",
    async execute(_id, args, _signal, onUpdate, ctx) {
      const showMeanwhile = (shown: string) => onUpdate?.({ content: [], details: { shown } });
      const { result, shown } = await run(args as Arguments, ctx, name, showMeanwhile);
      const text = typeof result === "string" ? result : JSON.stringify(result);
      return { content: [{ type: "text", text }], details: { shown } };
    },
    renderCall(args, theme) {
      const words = (args as { arguments?: unknown }).arguments;
      const options = Array.isArray(words) ? theme.fg("accent", printable(` ${words.join(" ")}`)) : "";
      return new Text(theme.fg("toolTitle", theme.bold(label)) + options, 0, 0);
    },
    renderResult({ content, details }, { expanded }, theme) {
      const whole = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      return drawn(printable((expanded && whole) || details?.shown || whole), theme);
    },
  });
}
