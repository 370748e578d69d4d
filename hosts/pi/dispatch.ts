/** Hands review tasks to subagents, or else to the conversation, and records the passes that come back. */

import { join, relative } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answer, childFor, readAnswers } from "./answers.ts";
import { DEFAULT_AGENT, engineOutput, personaOf, type Task, workTree } from "./engine.ts";
import { type Handover, inConversation, personaNote, type Run, roundUp, toSubagents } from "./handover.ts";
import { errorText, notify, post } from "./screen.ts";
import { blames, type Completion, isInstalled, launch, onCompletion } from "./subagents.ts";

export class Dispatcher {
  private readonly runs = new Map<string, Run>();
  private recording = Promise.resolve();
  private session?: ExtensionContext;

  constructor(private readonly pi: ExtensionAPI) {
    pi.on("session_start", (_event, ctx) => {
      this.session = ctx;
    });
    onCompletion(pi, (completion) => {
      this.recording = this.recording.then(() => this.collect(completion));
    });
    // pi-subagents wakes the model before it tells us, so the turn must wait for our account of the run.
    pi.on("turn_end", () => this.recording);
    pi.on("session_shutdown", async () => {
      await this.recording;
      this.session = undefined;
    });
  }

  /** Resolves when every pass that has come back is in the engine's cache. */
  recorded(): Promise<void> {
    return this.recording;
  }

  async handOver(tasks: Task[], ctx: ExtensionContext, autostart = true): Promise<Handover> {
    const root = (await workTree(ctx)) ?? ctx.cwd;
    const located = tasks.map((task) => ({ ...task, prompt_file: relative(ctx.cwd, join(root, task.prompt_file)) }));
    if (!autostart || !(await isInstalled(this.pi))) return inConversation(located, []);

    const notes: string[] = [];
    const fresh = tasks.filter(({ id }) => ![...this.runs.values()].some((run) => run.reviews.has(id)));
    if (fresh.length < tasks.length)
      notes.push(`Already running, and not started again: ${tasks.length - fresh.length}.`);
    const started = fresh.length === 0 || (await this.start(fresh, root, notes));
    if (started) return toSubagents(located, [...this.runs.values()], notes);
    const unclaimed = located.filter(({ id }) => fresh.some((task) => task.id === id));
    return inConversation(unclaimed, notes);
  }

  /** One agent that cannot run makes pi-subagents refuse them all, so the default is used in its place. */
  private async start(tasks: Task[], root: string, notes: string[]): Promise<boolean> {
    const personas = new Set(tasks.map(personaOf).filter((persona) => persona !== DEFAULT_AGENT));
    while (true) {
      const reviews = tasks.map((task) => ({
        task,
        agent: personas.has(personaOf(task)) ? personaOf(task) : DEFAULT_AGENT,
      }));
      const children = reviews.map(({ task, agent }) => childFor(task, agent));
      const launched = await launch(this.pi, children, root);
      if ("runId" in launched) {
        const byId = new Map(reviews.map((review) => [review.task.id, review]));
        this.runs.set(launched.runId, { requestId: launched.requestId, reviews: byId });
        return true;
      }
      const refused = [...personas].filter((persona) => blames(launched.refusal, persona));
      if (refused.length === 0) {
        notes.push(`pi-subagents did not start the reviews: ${launched.refusal}`);
        return false;
      }
      for (const persona of refused) {
        personas.delete(persona);
        notes.push(personaNote(persona));
      }
    }
  }

  private async collect({ runId, results = [] }: Completion): Promise<void> {
    const run = this.runs.get(runId);
    const answers = readAnswers(results);
    const unanswered = [...(run?.reviews.keys() ?? [])].filter((id) => !answers.some((answer) => answer.id === id));
    answers.push(...unanswered.map((id): Answer => ({ id, status: "failed", text: "It never started." })));
    const ctx = this.session;
    try {
      if (!ctx || answers.length === 0) return;
      const passed = answers.filter((answer) => answer.status === "passed").map((answer) => answer.id);
      if (passed.length > 0) await engineOutput(["pass", "--", ...passed], { cwd: ctx.cwd });
      // pi-subagents has just woken the model, unless the user stopped it: then it should stay idle.
      post(this.pi, ctx, { ...roundUp(answers, run), wake: !ctx.hasUI || !ctx.isIdle() });
    } catch (error) {
      if (ctx) notify(ctx, `The passes were not recorded: ${errorText(error)}`, "error");
    } finally {
      this.runs.delete(runId);
    }
  }
}
