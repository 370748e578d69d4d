/** The opt-in stop hook. The engine decides what the agent did, reviews it, and says whether the agent goes on. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { callHook, type HookReply } from "./engine.ts";
import { STATUS_KEY } from "./review.ts";
import { entryFor, errorText, notify } from "./screen.ts";

const FLAG = "stop-rounds";
const VARIABLE = "DEEPREVIEW_STOP_ROUNDS";

export function registerStopHook(pi: ExtensionAPI, isUnderReview: () => boolean): void {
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

  async function call(args: string[], event: object, ctx: ExtensionContext): Promise<HookReply> {
    if (!rounds()) return {};
    try {
      return await callHook(args, event, ctx);
    } catch (error) {
      const warning = `The stop hook did not review the work: ${errorText(error)}`;
      if (warning !== lastWarning && !ctx.signal?.aborted) notify(ctx, warning, "warning");
      lastWarning = warning;
      return {};
    }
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
    if (!setting || event.outcome !== "completed" || event.continue || isUnderReview()) return;
    ctx.ui.setStatus(STATUS_KEY, "deepreview: reviewing the agent's work");
    const reply = await call(
      ["stop", "--rounds", setting],
      { hook_event_name: "Stop", stop_hook_active: sentBack },
      ctx,
    );
    ctx.ui.setStatus(STATUS_KEY, undefined);
    sentBack = reply.reason !== undefined;
    stopped = !sentBack;
    const texts = [reply.systemMessage, reply.reason].filter((text) => text !== undefined);
    const added = texts.map((shown) => ({ type: "custom_message" as const, ...entryFor(ctx, { shown }) }));
    return { entries: [...event.entries, ...added], continue: sentBack };
  });

  pi.on("agent_settled", async (_event, ctx) => {
    if (!stopped) await call(["pause"], { hook_event_name: "SessionEnd" }, ctx);
    sentBack = stopped = false;
  });
}
