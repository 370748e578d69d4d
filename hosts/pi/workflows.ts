/** The workflow tools, each conversation with its own stack, and the reminder when a conversation resumes. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Dispatcher } from "./dispatch.ts";
import { callTool, type Task } from "./engine.ts";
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

function values(description: string) {
  const value = Type.Union([Type.String(), Type.Array(Type.String())]);
  return Type.Object({}, { additionalProperties: value, description });
}

function callInSession(name: string, args: object, ctx: ExtensionContext): Promise<Progress> {
  return callTool(name, { ...args, session_id: ctx.sessionManager.getSessionId() }, ctx);
}

function position({ stack }: Progress): string {
  return stack.map(({ workflow, step }) => `${workflow}, step ${step}`).join(" > ");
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
  const held = `Held at the gate of ${position(progress)}`;
  if (!tasks?.length) return { result: progress, shown: `${held}\n${progress.feedback}` };
  const handover = await dispatcher.handOver(tasks, ctx);
  // The engine's feedback tells the model to start the reviewers, which `next` now settles.
  const feedback =
    `These reviews must pass before the step can end. When they have, call ${name} again with the same arguments. ` +
    "If one has findings, fix the output first: it is then reviewed anew.";
  return { result: { ...progress, feedback, ...handover.result }, shown: `${held}\n${handover.shown}` };
}

async function recall(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  try {
    const active = await callInSession("deepwork_get_active_workflow", {}, ctx);
    if (active.stack.length === 0) return;
    const lead =
      "This conversation has a workflow in progress. Do not start it again. Unless the user asks for something " +
      "else, go on with the step below, then call deepwork_finished_step.";
    post(pi, ctx, { shown: `Workflow in progress: ${position(active)}`, told: `${lead}\n${JSON.stringify(active)}` });
  } catch (error) {
    notify(ctx, `Could not look for a workflow in progress: ${errorText(error)}`, "warning");
  }
}

export function registerWorkflows(pi: ExtensionAPI, dispatcher: Dispatcher): void {
  registerTool(pi, {
    name: "deepwork_get_workflows",
    label: "Workflows",
    promptSnippet: "List the project's step-by-step workflows (job.yml), to run one with deepwork_start_workflow",
    description: "List the project's jobs and their workflows, with how to start each, and any job that does not load.",
    parameters: Type.Object({}),
    async run(args, ctx, name) {
      const result = await callTool<Jobs>(name, args, ctx);
      const found = result.jobs.flatMap((job) => job.workflows.map((workflow) => `${job.name}/${workflow.name}`));
      const errors = result.errors.map(({ job_name, error }) => `error: ${job_name}: ${error}`);
      return { result, shown: [found.join(", ") || "No workflows.", ...errors].join("\n") };
    },
  });

  registerTool(pi, {
    name: "deepwork_start_workflow",
    label: "Start workflow",
    description:
      "Start a workflow and get its first step in `begin_step`. Do what the step says, then call " +
      "deepwork_finished_step. One started during another runs first, and then the other resumes.",
    parameters: Type.Object({
      goal: Type.String({ description: "What the user wants from this run." }),
      job_name: Type.String(),
      workflow_name: Type.Optional(Type.String({ description: "Needed if the job has several." })),
      inputs: Type.Optional(values("The first step's inputs, by name: a text, a path or a list of paths.")),
    }),
    run: move,
  });

  registerTool(pi, {
    name: "deepwork_finished_step",
    label: "Finish step",
    description:
      "Submit the current step's outputs to its quality gate. On `needs_work`, act on `feedback` and `next`, then " +
      "submit again: an edited output is reviewed anew. On `next_step`, do `begin_step`. On `workflow_complete`, " +
      "follow `post_workflow_instructions` and give the user the `summary`.",
    parameters: Type.Object({
      outputs: values("Each of `step_expected_outputs`, by name. Paths are relative to the project root."),
      work_summary: Type.Optional(
        Type.String({ description: "What you did, and how. A step's process requirements are judged from it." }),
      ),
      quality_review_override_reason: Type.Optional(
        Type.String({
          description:
            "Bypasses the gate. Use it only when the user has explicitly accepted the risk, and give their " +
            "reason. Never use it on your own judgement. It is recorded, and shown when the workflow ends.",
        }),
      ),
    }),
    run: (args, ctx, name) => finishStep(args, ctx, name, dispatcher),
  });

  registerTool(pi, {
    name: "deepwork_go_to_step",
    label: "Go back to step",
    description: "Go back to an earlier step. It and every later step must then be done again; files are not touched.",
    parameters: Type.Object({ step_id: Type.String() }),
    run: move,
  });

  registerTool(pi, {
    name: "deepwork_abort_workflow",
    label: "Abort workflow",
    description:
      "End the current workflow unfinished, when it cannot be completed or the user asks. Its parent, if any, resumes.",
    parameters: Type.Object({ explanation: Type.String({ description: "Why it is being ended." }) }),
    run: move,
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    const resumed = reason !== "reload" && ctx.sessionManager.getBranch().some((entry) => entry.type === "message");
    if (resumed) await recall(pi, ctx);
  });
  pi.on("session_compact", (_event, ctx) => recall(pi, ctx));
}
