/** What a review subagent is asked, and what its answer means. */

import type { Task } from "./engine.ts";
import type { Child, ChildResult } from "./subagents.ts";

// The key carries the review id, so a run that pi-subagents resumes after a restart is still understood.
const KEY_PREFIX = "dr-task.";
const FENCE = /^\s*(`{3,}|~{3,})(.*)$/;

export interface Answer {
  id: string;
  status: "passed" | "findings" | "failed";
  text: string;
  savedAt?: string;
}

function passLine(id: string): string {
  return `DEEPWORK_REVIEW_PASSED: ${id}`;
}

export function childFor(task: Task, agent: string): Child {
  const instructions = [
    `Carry out the review in the file ${task.prompt_file}. Read all of it first: it holds the rule and the change.`,
    "Do not edit, create or delete any file, unless the rule's own instructions tell you to.",
    "If you have findings, give each with its file, its line and the fix. If you could not review, say why.",
    "Only if the review passes, end your answer with this line, on its own, with no formatting and nothing after it:",
    passLine(task.id),
  ];
  return { key: KEY_PREFIX + task.id, label: task.id, agent, task: instructions.join("\n") };
}

function leavesFenceOpen(lines: string[]): boolean {
  let open = "";
  for (const line of lines) {
    const [, fence = "", rest = ""] = FENCE.exec(line) ?? [];
    if (!open) open = rest.includes("`") ? "" : fence;
    else if (fence.startsWith(open) && !rest.trim()) open = "";
  }
  return open !== "";
}

/** The line counts only as the last of the answer, unindented, and outside any code block. */
function endsWithPass(output: string, id: string): boolean {
  const lines = output.trimEnd().split(/\r?\n/);
  return lines.pop() === passLine(id) && !leavesFenceOpen(lines);
}

/** The answers among a run's results. Children that we did not launch give none. */
export function readAnswers(results: ChildResult[]): Answer[] {
  return results.flatMap(({ workflowKey, success, output = "", outputPartial, error, artifactPath }): Answer[] => {
    if (!workflowKey?.startsWith(KEY_PREFIX)) return [];
    const id = workflowKey.slice(KEY_PREFIX.length);
    if (success !== true || outputPartial) return [{ id, status: "failed", text: error ?? "It did not finish." }];
    return [{ id, status: endsWithPass(output, id) ? "passed" : "findings", text: output, savedAt: artifactPath }];
  });
}
