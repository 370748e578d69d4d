/** Draws the engine's plain text as the terminal does. A model's text is behind a bar, so it starts no line. */

import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

/** A colour, or with `!` that colour in bold. */
type Style = ThemeColor | `${ThemeColor}!`;

const FINDING = String.raw` {2}((?:not )?blocking, )?(new {2}|still open {2})?(\S+ {2})?(.*)`;
// The first pattern that fits a line gives each of its groups a style.
const STYLES: [RegExp, ...Style[]][] = [
  [RegExp(`^(CRITICAL)${FINDING}`), "error!", "text", "text", "accent", "text!"],
  [RegExp(`^(WARNING)${FINDING}`), "warning!", "text", "text", "accent", "text!"],
  [RegExp(`^(NOTE)${FINDING}`), "accent!", "text", "text", "accent", "text!"],
  [/^((?:Blocking|Proven) \(.*|REQUEST_CHANGES|INCOMPLETE|Not finished|Not reviewed|error|✗|FAIL)/, "error!"],
  [
    /^(Not blocking .*|CONCERN|Not passed|Not covered|Not through the gate yet|warning|This change edits .*)/,
    "warning!",
  ],
  [/^(APPROVE|Resolved .*|✓|Wrote)/, "success!"],
  [/^ {2}(FAIL) /, "error!"],
  [/^\d+\. (critical)/, "error!"],
  [/^\d+\. (warning)/, "warning!"],
  [/^(Dismissed|Contract \S+|Usage:|Options:|An independent review .*)/, "text!"],
  [/^(?:(Next:)| {5}) [a-z][^`]*`(.*)`$/, "text!", "accent"],
  [/^((?: {2}id | {3,}\d+ \||Change: |Report: |Skipped ).*)/, "muted"],
];
const EDIT: Record<string, ThemeColor> = { "-": "toolDiffRemoved", "+": "toolDiffAdded" };
const MARGIN = /^ *(│ ?|>? *\d+ \| ?)?/;
// The rows of a wrapped line start under its text, and not under what introduces it.
const INTRODUCTION = /^(CRITICAL {2}|WARNING {2}|NOTE {2}|Next: |[-✓✗] |\d+\. )?/;

function paint(text: string, style: Style, theme: Theme): string {
  const colour = style.replace("!", "") as ThemeColor;
  return theme.fg(colour, style.endsWith("!") ? theme.bold(text) : text);
}

/** The line from `start` on. */
function styled(line: string, start: number, theme: Theme): string {
  const [pattern, ...styles] = STYLES.find(([pattern]) => pattern.test(line)) ?? [/^/];
  const groups = RegExp(pattern, "d").exec(line)?.indices?.slice(1) ?? [];
  let drawn = "";
  let end = start;
  groups.forEach((span, index) => {
    if (!span) return;
    const from = Math.max(span[0], start);
    drawn += line.slice(end, from) + paint(line.slice(from, span[1]), styles[index] ?? "text", theme);
    end = span[1];
  });
  return drawn + line.slice(end);
}

function rows(line: string, inEdit: boolean, width: number, theme: Theme): string[] {
  const found = MARGIN.exec(line)?.[0] ?? "";
  const margin = found.length < width / 2 ? found : "";
  const text = line.slice(margin.length);
  const edit = inEdit && EDIT[text.charAt(0)];
  const whole = edit ? theme.fg(edit, text) : styled(line, margin.length, theme);
  const introduction = INTRODUCTION.exec(text)?.[0].length ?? 0;
  const indent = margin.length + introduction < width / 2 ? introduction : 0;
  const hanging = margin.replace(/[>\d]/g, " ") + " ".repeat(indent);
  const wrapped = wrapTextWithAnsi(whole, width - (visibleWidth(line) > width ? hanging : margin).length);
  return wrapped.map((row, index) => theme.fg("muted", index === 0 ? margin : hanging) + row);
}

function allRows(lines: string[], width: number, theme: Theme): string[] {
  let inEdit = false;
  return lines.flatMap((line) => {
    inEdit = line === "  │ Suggested edit:" || (inEdit && /^ {2}│ [-+]/.test(line));
    return rows(line, inEdit, width, theme);
  });
}

export function drawn(text: string, theme: Theme): Component {
  const lines = text.replaceAll("\t", "    ").split("\n");
  let last: { width: number; rows: string[] } | undefined;
  return {
    render(width) {
      if (last?.width !== width) last = { width, rows: allRows(lines, width, theme) };
      return last.rows;
    },
    invalidate() {
      last = undefined;
    },
  };
}
