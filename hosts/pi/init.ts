/** `/deep-review init`: each file that the engine proposes is one of Pi's own dialogs. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { engineOutput } from "./engine.ts";
import { notify, post, printable } from "./screen.ts";

const [WRITE, SHOW, SKIP] = ["Write it", "Show the whole file first", "Skip it"];

interface Proposed {
  path: string;
  purpose: string;
  facts: string[];
  text: string;
}

/** Undefined if the user cancels. */
async function isWanted(pi: ExtensionAPI, ctx: ExtensionContext, file: Proposed): Promise<boolean | undefined> {
  const question = printable(
    [`Write ${file.path} (${file.purpose})?`, ...file.facts.map((fact) => `- ${fact}`)].join("\n"),
  );
  let choice = await ctx.ui.select(question, [WRITE, SHOW, SKIP]);
  if (choice === SHOW) {
    post(pi, ctx, { shown: `${file.path}\n${file.text.trimEnd().replace(/^/gm, "  │ ")}` });
    choice = await ctx.ui.select(question, [WRITE, SKIP]);
  }
  return choice === undefined ? undefined : choice === WRITE;
}

export async function init(pi: ExtensionAPI, ctx: ExtensionContext, words: string[]): Promise<void> {
  const run = async (...args: string[]) => {
    post(pi, ctx, { shown: (await engineOutput(["init", ...args], ctx)).trim() });
  };
  if (words.length > 0) return run(...words);
  if (!ctx.hasUI) {
    await run("--dry-run");
    return notify(ctx, "To write this, run /deep-review init --yes", "info");
  }
  const { files }: { files: Proposed[] } = JSON.parse(
    await engineOutput(["init", "--dry-run", "--format", "json"], ctx),
  );
  if (files.length === 0) return run("--dry-run");
  const chosen: string[] = [];
  for (const file of files) {
    const wanted = await isWanted(pi, ctx, file);
    if (wanted === undefined) return notify(ctx, "Cancelled. Nothing was written.", "info");
    if (wanted) chosen.push("--only", file.path);
  }
  if (chosen.length === 0) return notify(ctx, "Nothing was written.", "info");
  // The dialogs have shown all but the last paragraph.
  const output = (await engineOutput(["init", "--yes", ...chosen], ctx)).trim();
  post(pi, ctx, { shown: output.split("\n\n").at(-1) ?? output, told: output });
}
