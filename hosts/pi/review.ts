/** One review by the engine. Where Pi's own model is the reviewer, its answers are fetched until none is missing. */

import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { callTool, DEFAULT_AGENT, failure, personaOf, runEngine, type Task, workTree } from "./engine.ts";
import { listing, overview, personaNote, title } from "./handover.ts";
import { count, errorText, notify, post } from "./screen.ts";
import { follow, Status } from "./status.ts";
import { AT_ONCE, blames, delegate, isInstalled, UNACKNOWLEDGED } from "./subagents.ts";
import { registerTool } from "./tools.ts";

// The reviews, then follow-ups, corrected quotes and proofs, each of which may need a second try.
const MOST_BATCHES = 8;
const TRIES = 2;
const IN_CONVERSATION =
  "The user ran /review. Do these reviews yourself, one at a time: read the whole prompt_file, and hand the JSON " +
  "answer that it asks for to deepreview_submit. Edit nothing. Then end your turn: the verdict follows by itself.";

export interface Reviewed {
  text: string;
  /** That of `deepreview review`. */
  status: number | null;
  /** The prompts that wait for an answer of Pi's own model. */
  tasks: Task[];
  is_help?: boolean;
}

export interface Request {
  words: string[];
  signal?: AbortSignal;
  /** Gets all that the engine has announced so far, each time that it adds to it. */
  onNotice: (text: string) => void;
  /** Given where the conversation can take a turn to answer prompts, which it cannot from inside a tool. */
  waitForIdle?: () => Promise<void>;
}

/** A request while it runs. */
interface Running extends Request {
  status: Status;
}

/** pi-subagents will start no review at all, so the conversation has to do them. */
class RefusedError extends Error {}

export class Reviewer {
  private recorded = 0;

  constructor(private readonly pi: ExtensionAPI) {
    registerTool(pi, "deepreview_submit", async (args: object, ctx) => ({
      result: await this.submit(args, ctx),
      shown: "Recorded.",
    }));
  }

  async review(asked: Request, ctx: ExtensionContext): Promise<Reviewed> {
    const request = { ...asked, status: new Status(ctx, asked.signal) };
    const failures = new Map<Task["id"], string>();
    try {
      let reviewed = await this.runOnce(request, ctx, true);
      for (let batch = 0; batch < MOST_BATCHES; batch++) {
        const tasks = reviewed.tasks.filter(({ id }) => !failures.has(id));
        const before = this.recorded;
        if (tasks.length > 0) await this.answer(tasks, request, ctx, failures);
        if (this.recorded === before) break;
        reviewed = await this.runOnce(request, ctx, false);
      }
      return { ...reviewed, text: [...failures.values(), reviewed.text].join("\n\n") };
    } finally {
      request.status.end();
    }
  }

  private async runOnce(request: Running, ctx: ExtensionContext, announce: boolean): Promise<Reviewed> {
    const { words, signal, status, onNotice } = request;
    const onProgress = follow(status, announce ? onNotice : undefined);
    const finished = await runEngine(["hook", "review", "--in-pi", ...words], { cwd: ctx.cwd, signal, onProgress });
    if (!finished.stdout.startsWith("{")) throw failure(finished);
    return { ...JSON.parse(finished.stdout), status: finished.status };
  }

  private async submit(args: object, ctx: ExtensionContext): Promise<unknown> {
    const result = await callTool("deepreview_submit", args, { cwd: ctx.cwd });
    this.recorded++;
    return result;
  }

  private async answer(tasks: Task[], request: Running, ctx: ExtensionContext, failures: Map<string, string>) {
    const root = (await workTree({ cwd: ctx.cwd })) ?? ctx.cwd;
    const waiting = tasks.map((task) => ({ ...task, prompt_file: join(root, task.prompt_file) }));
    const notes: string[] = [];
    try {
      if (await isInstalled(this.pi)) return await this.answerInSubagents([...waiting], root, request, ctx, failures);
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
      notes.push(`pi-subagents did not start the reviews: ${error.message}`);
    }
    if (!request.waitForIdle) return;
    const shown = overview(`${count(tasks.length, "review")} to do in this conversation:`, tasks, notes);
    const told = JSON.stringify({ next: IN_CONVERSATION, ...listing(waiting, notes, () => undefined) });
    request.status.show("waiting for the model's answers");
    post(this.pi, ctx, { shown, told, wake: true });
    await request.waitForIdle();
  }

  private async answerInSubagents(
    waiting: Task[],
    root: string,
    { signal = new AbortController().signal, status }: Running,
    ctx: ExtensionContext,
    failures: Map<string, string>,
  ) {
    const total = waiting.length;
    let done = 0;
    const work = async () => {
      for (let task = waiting.shift(); task; task = waiting.shift()) {
        signal.throwIfAborted();
        status.show(`${done} of ${count(total, "review")} done in subagents`);
        const error = await this.answerInSubagent(task, root, signal, ctx);
        if (error) failures.set(task.id, `Not reviewed  ${title(task)}\n${error.trim().replace(/^/gm, "  │ ")}`);
        done++;
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    signal.throwIfAborted();
  }

  /** Returns why there is no answer, if there is none. */
  private async answerInSubagent(task: Task, root: string, signal: AbortSignal, ctx: ExtensionContext) {
    const instructions =
      `Carry out the review in the file ${task.prompt_file}. Read all of it first. Do not edit, create or delete any ` +
      "file. Your last message must be the JSON answer that the file asks for, whatever other format you were given.";
    let agent = personaOf(task);
    let unreadable = "";
    for (let tries = 0; tries < TRIES; tries++) {
      let response = await delegate(this.pi, agent, instructions, root, signal);
      if (agent !== DEFAULT_AGENT && response.status !== "completed" && blames(response.error ?? "", agent)) {
        notify(ctx, personaNote(agent), "warning");
        agent = DEFAULT_AGENT;
        response = await delegate(this.pi, agent, instructions, root, signal);
      }
      if (
        response.status === UNACKNOWLEDGED ||
        (response.status !== "completed" && blames(response.error ?? "", agent))
      )
        throw new RefusedError(response.error);
      if (response.status !== "completed") return response.error ?? `The subagent ended as "${response.status}".`;
      try {
        await this.submit({ review_id: task.id, answer: response.result?.text ?? "" }, ctx);
        return undefined;
      } catch (error) {
        unreadable = errorText(error);
      }
    }
    return unreadable;
  }
}
