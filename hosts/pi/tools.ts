/** What every `deepwork_*` tool shares: JSON for the model, and a line or two for the user. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { Static, TObject } from "typebox";
import { callTool } from "./engine.ts";
import { firstFew, printable } from "./screen.ts";

export interface Outcome {
  result: unknown;
  shown: string;
}

interface Tool<Parameters extends TObject> {
  name: string;
  label: string;
  description: string;
  /** The tool's line in the system prompt. */
  promptSnippet?: string;
  parameters: Parameters;
  run(args: Static<Parameters>, ctx: ExtensionContext, name: string): Promise<Outcome>;
}

/** The `run` of a tool whose result is a list of named things. */
export function listing(whenEmpty: string) {
  return async (args: object, ctx: ExtensionContext, name: string): Promise<Outcome> => {
    const entries = await callTool<{ name: string }[]>(name, args, ctx);
    const names = entries.map((entry) => entry.name);
    return { result: entries, shown: firstFew(names, 20).join(", ") || whenEmpty };
  };
}

export function registerTool<Parameters extends TObject>(pi: ExtensionAPI, { run, ...tool }: Tool<Parameters>): void {
  pi.registerTool<Parameters, { shown?: string }>({
    ...tool,
    // A review or a gate must see the edits that the model asked for before it.
    executionMode: "sequential",
    async execute(_id, args, _signal, _onUpdate, ctx) {
      const { result, shown } = await run(args, ctx, tool.name);
      return { content: [{ type: "text", text: JSON.stringify(result) }], details: { shown } };
    },
    renderCall: (_args, theme) => new Text(theme.fg("toolTitle", theme.bold(tool.label)), 0, 0),
    renderResult({ content, details }, { expanded }, theme) {
      const whole = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      return new Text(theme.fg("toolOutput", printable((!expanded && details?.shown) || whole)), 0, 0);
    },
  });
}
