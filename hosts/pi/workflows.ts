/** The workflow tools, each conversation with its own stack, and the reminder when a conversation resumes. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Dispatcher } from "./dispatch.ts";
import { callHook, callTool, type Task } from "./engine.ts";
import { errorText, notify, post } from "./screen.ts";
import { type Outcome, registerTool } from "./tools.ts";

interface Progress {
  stack: { workflow: string; step: string }[];
  status?: "needs_work" | "next_step" | "workflow_complete";
  feedback?: string | null;
  summary?: string | null;
  tasks?: Task[] | null;
}

interface Jobs {
  jobs: { name: string; workflows: { name: string }[] }[];
  errors: { job_name: string; error: string }[];
}

function callInSession(name: string, args: object, ctx: ExtensionContext): Promise<Progress> {
  return callTool(name, { ...args, session_id: ctx.sessionManager.getSessionId() }, ctx);
}

function position({ stack }: Progress): string {
  return stack.map(({ workflow, step }) => `${workflow}, step ${step}`).join(" > ");
}

/** Without the Markdown fences and the last paragraph, which are for the model. */
function forTheUser(feedback: string): string {
  const behindBar = (_block: string, _fence: string, text: string) => text.replace(/^/gm, "  │ ");
  return feedback.replace(/^(`{3,})\n(.*?)\n\1$/gms, behindBar).replace(/\n\nThen call .*$/, "");
}

async function move(args: object, ctx: ExtensionContext, name: string): Promise<Outcome> {
  const progress = await callInSession(name, args, ctx);
  return { result: progress, shown: position(progress) || "No workflow is active." };
}

async function finishStep(args: object, ctx: ExtensionContext, name: string, dispatcher: Dispatcher): Promise<Outcome> {
  await dispatcher.recorded();
  const { tasks, ...progress } = await callInSession(name, args, ctx);
  if (progress.status !== "needs_work") {
    const shown = progress.status === "next_step" ? `Next: ${position(progress)}` : progress.summary;
    return { result: progress, shown: shown ?? "The workflow is complete." };
  }
  const stopped = `Not through the gate yet: ${position(progress)}`;
  if (!tasks?.length) return { result: progress, shown: `${stopped}\n${forTheUser(progress.feedback ?? "")}` };
  const handover = await dispatcher.handOver(tasks, ctx);
  // The engine's feedback tells the model to start the reviewers, which `next` now settles.
  const feedback =
    `These reviews must pass before the step can end. When they have, call ${name} again with the same arguments. ` +
    "If one has findings, fix the output first: it is then reviewed anew.";
  return { result: { ...progress, feedback, ...handover.result }, shown: `${stopped}\n${handover.shown}` };
}

async function listWorkflows(args: object, ctx: ExtensionContext, name: string): Promise<Outcome> {
  const result = await callTool<Jobs>(name, args, ctx);
  const found = result.jobs.flatMap((job) => job.workflows.map((workflow) => `${job.name}/${workflow.name}`));
  const errors = result.errors.map(({ job_name, error }) => `error: ${job_name}: ${error}`);
  return { result, shown: [found.join(", ") || "No workflows.", ...errors].join("\n") };
}

async function recall(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  try {
    const { systemMessage, hookSpecificOutput } = await callHook(["recall"], { hook_event_name: "SessionStart" }, ctx);
    if (systemMessage) post(pi, ctx, { shown: systemMessage, told: hookSpecificOutput?.additionalContext });
  } catch (error) {
    notify(ctx, `Could not look for a workflow in progress: ${errorText(error)}`, "warning");
  }
}

export function registerWorkflows(pi: ExtensionAPI, dispatcher: Dispatcher): void {
  registerTool(pi, "deepwork_get_workflows", listWorkflows);
  registerTool(pi, "deepwork_start_workflow", move);
  registerTool(pi, "deepwork_finished_step", (args: object, ctx, name) => finishStep(args, ctx, name, dispatcher));
  registerTool(pi, "deepwork_go_to_step", move);
  registerTool(pi, "deepwork_abort_workflow", move);

  pi.on("session_start", async ({ reason }, ctx) => {
    const resumed = reason !== "reload" && ctx.sessionManager.getBranch().some((entry) => entry.type === "message");
    if (resumed) await recall(pi, ctx);
  });
  pi.on("session_compact", (_event, ctx) => recall(pi, ctx));
}
