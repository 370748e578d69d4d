/** The opt-in stop hook. The engine decides what the agent did, reviews it, and says whether the agent goes on. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import type { ReviewCommands } from "./commands.ts";
import { callHook, type HookReply, type Place } from "./engine.ts";
import { entryFor, errorText, notify } from "./screen.ts";
import { follow, Status } from "./status.ts";

const FLAG = "stop-rounds";
const VARIABLE = "DEEPREVIEW_STOP_ROUNDS";

export function registerStopHook(pi: ExtensionAPI, commands: ReviewCommands): void {
  let sentBack = false;
  let lastWarning = "";

  pi.registerFlag(FLAG, {
    type: "string",
    description: `Review the agent's work before it stops, and send it back at most this many times (or ${VARIABLE})`,
  });

  /** Undefined when the hook is off. A subagent's work is reviewed with that of its parent. */
  function rounds(): string | undefined {
    const setting = String(pi.getFlag(FLAG) ?? process.env[VARIABLE] ?? "").trim();
    return Number(setting) === 0 || process.env.PI_SUBAGENT_CHILD === "1" ? undefined : setting;
  }

  async function call(args: string[], event: object, ctx: ExtensionContext, place: Place = ctx): Promise<HookReply> {
    if (!rounds()) return {};
    try {
      return await callHook(args, event, ctx, place);
    } catch (error) {
      const warning = `The stop hook did not review the work: ${errorText(error)}`;
      if (warning !== lastWarning && !place.signal?.aborted) notify(ctx, warning, "warning");
      lastWarning = warning;
      return {};
    }
  }

  /** Pi has no signal for this moment, so Escape is watched here. */
  async function review(setting: string, signal: AbortSignal, ctx: ExtensionContext): Promise<HookReply> {
    const status = new Status(ctx, signal);
    const announce = (text: string) => notify(ctx, `${text}\nEscape ends it.`, "info");
    const onProgress = follow(status, ctx.hasUI ? announce : undefined);
    const unwatch = ctx.ui.onTerminalInput((key) => {
      if (matchesKey(key, "escape") && !ctx.ui.getEditorText()) commands.stopAndSay(ctx);
      return undefined;
    });
    const event = { hook_event_name: "Stop", stop_hook_active: sentBack, shows_progress: true };
    const reply = await call(["stop", "--rounds", setting], event, ctx, { cwd: ctx.cwd, signal, onProgress });
    unwatch();
    status.end();
    return reply;
  }

  pi.on("session_start", async (_event, ctx) => {
    const setting = rounds();
    if (setting && !/^[1-5]$/.test(setting)) {
      return notify(ctx, `--${FLAG} and ${VARIABLE} take a number from 0 to 5, not "${setting}".`, "error");
    }
    const { systemMessage } = await call(["start"], { hook_event_name: "SessionStart" }, ctx);
    if (systemMessage) notify(ctx, systemMessage, "warning");
  });

  pi.on("agent_start", async (_event, ctx) => {
    if (!sentBack) await call(["start"], { hook_event_name: "UserPromptSubmit" }, ctx);
  });

  let stopped = false;
  pi.on("agent_before_settle", async (event, ctx) => {
    const setting = rounds();
    if (!setting || event.outcome !== "completed" || event.continue || commands.isRunning) return;
    const { systemMessage, reason } = await commands.whileRunning(async (signal) => {
      const reply = await review(setting, signal, ctx);
      stopped = !reply.reason && !signal.aborted;
      return reply;
    });
    sentBack = reason !== undefined;
    const messages = [
      ...(systemMessage ? [{ shown: systemMessage }] : []),
      // The second line is the agent's instructions.
      ...(reason ? [{ shown: reason.replace(/\n.+/, ""), told: reason }] : []),
    ];
    const added = messages.map((message) => ({ type: "custom_message" as const, ...entryFor(ctx, message) }));
    return { entries: [...event.entries, ...added], continue: sentBack };
  });

  pi.on("agent_settled", async (_event, ctx) => {
    if (!stopped) await call(["pause"], { hook_event_name: "SessionEnd" }, ctx);
    sentBack = stopped = false;
  });
}
