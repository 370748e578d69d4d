/** Runs the `deepreview` command. No shell is involved, so arguments stay text. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const LAUNCHER = fileURLToPath(new URL("../deepreview", import.meta.url));
const PROGRESS = /^\{"(notice|status)": ?".*"\}$/s;
export const DEFAULT_AGENT = "reviewer";

/** Where a call runs, and what cancels it. Pi's context is one. */
export interface Place {
  cwd: string;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** What the engine says on standard error while it reviews. */
export interface Progress {
  /** For the conversation. */
  notice?: string;
  /** For the footer. */
  status?: string;
}

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface Task {
  id: string;
  rule: string;
  files: string[];
  agent?: Record<string, string>;
  prompt_file: string;
}

export interface HookReply {
  /** Why a command is refused, or what a stopping agent is sent back with. */
  reason?: string;
  /** For the user. */
  systemMessage?: string;
  /** For the model. */
  hookSpecificOutput?: { additionalContext: string };
}

export interface Problem {
  level: "error" | "warning";
  message: string;
  path: string | null;
  line: number | null;
}

async function run(program: string, args: string[], { cwd, signal, onProgress }: Place, input = ""): Promise<Finished> {
  const child = spawn(program, args, { cwd, signal });
  // A program that exits before it reads its input says why in its own output.
  child.stdin.on("error", () => {}).end(input);
  const errorLines: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    if (PROGRESS.test(line)) onProgress?.(JSON.parse(line));
    else errorLines.push(line);
  });
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { status, stdout, stderr: errorLines.join("\n") };
}

export function runEngine(args: string[], place: Place, input?: string): Promise<Finished> {
  return run("/bin/sh", [LAUNCHER, ...args], place, input);
}

export function personaOf(task: Task): string {
  const persona = task.agent?.pi?.trim();
  return persona && persona !== "deepwork-reviewer" ? persona : DEFAULT_AGENT;
}

export function failure({ status, stdout, stderr }: Finished): Error {
  return new Error(stderr.trim() || stdout.trim() || `deepreview ended with status ${status} and no output.`);
}

/** The standard output of a command that must succeed. */
export async function engineOutput(args: string[], place: Place): Promise<string> {
  const finished = await runEngine(args, place);
  if (finished.status !== 0) throw failure(finished);
  return finished.stdout;
}

export async function callTool<Result>(name: string, args: object, place: Place): Promise<Result> {
  const finished = await runEngine(["tool", name], place, JSON.stringify(args));
  if (!/^[[{]/.test(finished.stdout)) throw failure(finished);
  const result = JSON.parse(finished.stdout);
  if (result.error) throw new Error(result.error);
  return result;
}

/** `event` is the hook event's name, and its fields besides the folder and the conversation. */
export async function callHook(
  args: string[],
  event: object,
  ctx: ExtensionContext,
  place: Place = ctx,
): Promise<HookReply> {
  const input = JSON.stringify({ ...event, cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId() });
  const finished = await runEngine(["hook", ...args], place, input);
  if (finished.status !== 0) throw failure(finished);
  const reply: HookReply = JSON.parse(finished.stdout);
  return { ...reply, systemMessage: reply.systemMessage?.replace(/^deepreview: /, "") };
}

/** The top of the work tree, which the engine's paths are relative to. Undefined outside git. */
export async function workTree(place: Place): Promise<string | undefined> {
  const { status, stdout } = await run("git", ["rev-parse", "--show-toplevel"], place);
  return status === 0 ? stdout.slice(0, -1) : undefined;
}
