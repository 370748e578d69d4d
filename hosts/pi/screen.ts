/** What the user sees. The model gets each message's `content`; the user gets its shorter `details`. */

import { writeFileSync } from "node:fs";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Box, Text } from "@earendil-works/pi-tui";
import { drawn } from "./drawing.ts";

const MESSAGE_TYPE = "deepreview";
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

export interface Message {
  shown: string;
  /** What the model is told, where that differs. */
  told?: string;
  /** Whether the model should act on it now. */
  wake?: boolean;
}

export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, "\ufffd");
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function firstFew(items: string[], limit: number): string[] {
  return items.length > limit ? [...items.slice(0, limit), `and ${items.length - limit} more`] : items;
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A message as Pi stores it. */
export function entryFor(ctx: ExtensionContext, { shown, told = shown }: Message) {
  const details = printable(shown);
  // `pi -p` prints only the model's last answer, and sends `process.stdout` to standard error.
  if (ctx.mode === "print") writeFileSync(1, `${details}\n`);
  return { customType: MESSAGE_TYPE, content: told, details, display: true };
}

export function post(pi: ExtensionAPI, ctx: ExtensionContext, message: Message): void {
  pi.sendMessage(entryFor(ctx, message), { triggerTurn: message.wake === true });
}

/** For the user alone. */
export function notify(ctx: ExtensionContext, text: string, level: "info" | "warning" | "error"): void {
  if (ctx.hasUI) ctx.ui.notify(printable(text), level);
  else console.error(printable(text));
}

/** With no UI, Pi exits when a command returns, so a command must wait for what it started. */
export async function finishIfHeadless(ctx: ExtensionCommandContext, work?: Promise<unknown>): Promise<void> {
  if (ctx.hasUI) return;
  await work;
  await ctx.waitForIdle();
}

export function reportFailure(ctx: ExtensionContext, error: unknown): void {
  notify(ctx, errorText(error).replace(/^(Error|deepreview): /, ""), "error");
  if (!ctx.hasUI) process.exitCode = 2;
}

/** Plain text, since Pi's default would read file names and code as Markdown. */
export function registerMessageRenderer(pi: ExtensionAPI): void {
  pi.registerMessageRenderer<string>(MESSAGE_TYPE, (message, { outputPad }, theme) => {
    const box = new Box(outputPad, 1, (text) => theme.bg("customMessageBg", text));
    box.addChild(new Text(theme.fg("customMessageLabel", theme.bold("deepreview")), 0, 0));
    box.addChild(drawn(message.details ?? "", theme));
    return box;
  });
}
