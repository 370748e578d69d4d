/** Rule reviews: the three review tools and `/review`. */

import { StringEnum } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import type { Dispatcher } from "./dispatch.ts";
import { callTool, type Problem, type Task } from "./engine.ts";
import type { Handover } from "./handover.ts";
import { count, finishIfHeadless, post, reportFailure } from "./screen.ts";
import { listing, registerTool } from "./tools.ts";
import { splitWords, withoutMention } from "./words.ts";

const PLAN_TOOL = "deepwork_get_review_instructions";

const PlanRequest = Type.Object({
  files: Type.Optional(
    Type.Array(Type.String(), {
      description: "Files or folders to review, changed or not. Default: the branch's changes.",
    }),
  ),
  review_cadence: Type.Optional(
    StringEnum(["change_cycle", "pull_request"], {
      description: "Which rules apply. Default: change_cycle. Use pull_request when a pull request is being prepared.",
    }),
  ),
  autostart_reviews_if_possible: Type.Optional(
    Type.Boolean({ description: "Default: true. Set it to false to see the tasks without starting any reviewer." }),
  ),
});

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
  return { byModel: false, result: { summary: shown, tasks: [] }, shown };
}

async function review(request: Static<typeof PlanRequest>, ctx: ExtensionContext, dispatcher: Dispatcher) {
  await dispatcher.recorded();
  const plan = await callTool<Plan>(PLAN_TOOL, request, ctx);
  const handover =
    plan.tasks.length > 0
      ? await dispatcher.handOver(plan.tasks, ctx, request.autostart_reviews_if_possible)
      : nothingToDo(plan);
  if (plan.problems.length === 0) return handover;
  const problems = plan.problems.map(describe);
  const result = { ...handover.result, problems_to_tell_the_user: problems };
  return { ...handover, result, shown: [handover.shown, ...problems].join("\n") };
}

function parseCommand(line: string, cwd: string): Static<typeof PlanRequest> {
  const words = splitWords(line, cwd);
  const unknown = words.find((word) => word.startsWith("-") && word !== "--pr");
  if (unknown) throw new Error(`/review has no option ${unknown}. Usage: /review [--pr] [files]`);
  const files = words.filter((word) => word !== "--pr");
  return {
    review_cadence: words.includes("--pr") ? "pull_request" : "change_cycle",
    files: files.length > 0 ? files : undefined,
  };
}

export function registerReviews(pi: ExtensionAPI, dispatcher: Dispatcher): void {
  registerTool(pi, {
    name: PLAN_TOOL,
    label: "Review",
    promptSnippet: "Review the current changes against the project's .deepreview rules and DeepSchemas",
    description:
      "Apply the project's review rules to the changed files. Where subagents are available the reviews start in " +
      "the background; otherwise they are returned for you to do. Follow `next` in the result. Reviews cost model " +
      "calls: ask for them when a piece of work is complete or the user wants one, not after every edit. A review " +
      "that has passed is skipped until its files change.",
    parameters: PlanRequest,
    run: (args, ctx) =>
      review({ ...args, files: args.files?.map((file) => withoutMention(file, ctx.cwd)) }, ctx, dispatcher),
  });

  registerTool(pi, {
    name: "deepwork_get_configured_reviews",
    label: "Review rules",
    description:
      "List the project's review rules, with their globs and the file that defines each. Starts no review. " +
      "A file that does not load is an entry named PARSE_ERROR:<path>.",
    parameters: Type.Object({
      only_rules_matching_files: Type.Optional(
        Type.Array(Type.String(), { description: "List only the rules that apply to these files." }),
      ),
    }),
    run: listing("No rules."),
  });

  registerTool(pi, {
    name: "deepwork_mark_review_as_passed",
    label: "Review passed",
    description:
      "Record that a review passed, so that it is not repeated for the same content. Call it only for a review " +
      "that you did yourself from its prompt file, and that has no finding left to act on. Never use it to get " +
      "past a finding, a failed reviewer or a quality gate.",
    parameters: Type.Object({ review_id: Type.String({ description: "The id, exactly as the task gives it." }) }),
    run: async (args, ctx, name) => ({ result: await callTool(name, args, ctx), shown: args.review_id }),
  });

  pi.registerCommand("review", {
    description: "Review changes against the project's rules: [--pr] [files]",
    async handler(line, ctx) {
      try {
        const { result, shown, byModel } = await review(parseCommand(line, ctx.cwd), ctx, dispatcher);
        post(pi, ctx, { shown, told: `The user ran /review.\n${JSON.stringify(result)}`, wake: byModel });
        await finishIfHeadless(ctx, dispatcher.finished());
      } catch (error) {
        reportFailure(ctx, error);
      }
    },
  });
}
