/** The three `deepwork_*` review tools, with which the model has rules applied and passes recorded. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Dispatcher } from "./dispatch.ts";
import { callTool, type Problem, type Task } from "./engine.ts";
import type { Handover } from "./handover.ts";
import { count } from "./screen.ts";
import { listing, registerTool } from "./tools.ts";
import { withoutMention } from "./words.ts";

interface PlanRequest {
  files?: string[];
  autostart_reviews_if_possible?: boolean;
}

interface Plan {
  changed_files: string[];
  passed: number;
  tasks: Task[];
  problems: Problem[];
}

function describe({ level, path, line, message }: Problem): string {
  return [level, [path, line].filter(Boolean).join(":"), message].filter(Boolean).join(": ");
}

function nothingToDo({ changed_files, passed, problems }: Plan): Handover {
  let shown = `Nothing to review: no rule matches the ${count(changed_files.length, "file")} under review.`;
  if (changed_files.length === 0) shown = "Nothing to review: no file is new or edited.";
  if (passed > 0) shown = `Nothing to review: ${count(passed, "review")} already passed for this content.`;
  if (problems.some(({ level }) => level === "error")) shown = "No review could start. This is not a pass.";
  return { result: { summary: shown, tasks: [] }, shown };
}

async function review(request: PlanRequest, ctx: ExtensionContext, name: string, dispatcher: Dispatcher) {
  await dispatcher.recorded();
  const plan = await callTool<Plan>(name, request, ctx);
  const handover =
    plan.tasks.length > 0
      ? await dispatcher.handOver(plan.tasks, ctx, request.autostart_reviews_if_possible)
      : nothingToDo(plan);
  if (plan.problems.length === 0) return handover;
  const problems = plan.problems.map(describe);
  const result = { ...handover.result, problems_to_tell_the_user: problems };
  return { ...handover, result, shown: [handover.shown, ...problems].join("\n") };
}

export function registerRuleTools(pi: ExtensionAPI, dispatcher: Dispatcher): void {
  registerTool(pi, "deepwork_get_review_instructions", (args: PlanRequest, ctx, name) => {
    const files = args.files?.map((file) => withoutMention(file, ctx.cwd));
    return review({ ...args, files }, ctx, name, dispatcher);
  });
  registerTool(pi, "deepwork_get_configured_reviews", listing("No rules."));
  registerTool(pi, "deepwork_mark_review_as_passed", async (args: { review_id: string }, ctx, name) => ({
    result: await callTool(name, args, ctx),
    shown: args.review_id,
  }));
}
