/** What Pi offers while the arguments of `/deep-review` or `/review` are typed. */

import type { AutocompleteItem } from "@earendil-works/pi-tui";

const ACTIONS = {
  dismiss: "Stop a finding from counting: dismiss ID REASON",
  stop: "End the running review",
};
const INIT = { init: "Propose rules and checks for this project" };
const OPTIONS = {
  "--scope": "branch, pending or staged",
  "--base": "The branch or commit to compare with",
  "--pr": "Apply the pull_request rules",
  "--focus": "Extra instructions for the reviewers",
  "--prove": "Have each bug shown by a script",
  "--verify": "Have disputed findings checked again",
  "--dry-run": "Show the likely cost, and call nothing",
  "--no-cache": "Use nothing from earlier runs",
  "--help": "List every option",
};

/** Enter takes the first offer in place of sending the line, so a line that could be complete gets none. */
export function completions(line: string, hasInit: boolean): AutocompleteItem[] | null {
  const before = line.slice(0, line.lastIndexOf(" ") + 1);
  const word = line.slice(before.length);
  const choices = before ? OPTIONS : { ...ACTIONS, ...(hasInit && INIT), ...OPTIONS };
  if (!word || Object.hasOwn(choices, word) || /^(dismiss|init|stop) /.test(line)) return null;
  return Object.entries(choices)
    .filter(([choice]) => choice.startsWith(word))
    .map(([label, description]) => ({ value: `${before}${label} `, label, description }));
}
