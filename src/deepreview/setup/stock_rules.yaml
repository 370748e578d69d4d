# Rules that a model applies, beside the built-in review. Make them your own: the best rule names a mistake
# that this project has made. `deepreview rules` lists them and shows any error.

python_pitfalls:
  description: Swallowed errors, shared defaults, leaks and blocked event loops
  match:
    include: ["**/*.py"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - An `except` that hides a failure which the caller needs to know of.
      - A mutable default argument or class attribute that is then changed.
      - A file, lock or connection that stays open when an exception is raised.
      - A coroutine that is never awaited, or a blocking call inside `async def`.
      - A naive datetime that meets an aware one.

javascript_pitfalls:
  description: Lost promises, unchecked casts and falsy values taken for missing ones
  match:
    include: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*", "**/*.min.js"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - A promise whose failure nobody handles, or an async callback given to `forEach`.
      - `any`, `as` or `!` on data from outside that was not checked.
      - `||` or a truth test where 0, "" or false is a valid value.
      - A listener, timer or subscription that is never removed.
      - An argument or shared state that is changed in place, as by `sort`.

go_pitfalls:
  description: Dropped errors, leaked goroutines and data races
  match:
    include: ["**/*.go"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - An error that is dropped, shadowed, or wrapped without `%w` where a caller tests for it.
      - A goroutine that can never end, or a context that is not passed on or not cancelled.
      - A map or variable that goroutines share with no lock.
      - A body, file or row set that is not closed on every path.

rust_pitfalls:
  description: Panics on bad input, unsound unsafe code and lossy casts
  match:
    include: ["**/*.rs"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - `unwrap`, `expect` or an index that input from outside can make panic. Tests may.
      - An `unsafe` block whose conditions are not stated, or do not hold.
      - An `as` cast that can lose a value.
      - A lock that is held, or a blocking call that is made, across `.await`.

jvm_pitfalls:
  description: Swallowed exceptions, unclosed resources and unsafe shared state
  match:
    include: ["**/*.{java,kt,scala}"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - A `catch` that hides a failure, loses its cause, or swallows an interrupt or cancellation.
      - A stream or connection that stays open when an exception is thrown.
      - A value that can be null and is used with no check.
      - State that threads share with no lock, or `equals` with no matching `hashCode`.

csharp_pitfalls:
  description: Blocked or lost tasks, and undisposed resources
  match:
    include: ["**/*.cs"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - `async void`, a task that nobody awaits, or `.Result` or `.Wait()` on one.
      - An `IDisposable` that is not disposed on every path.
      - A `CancellationToken` that is not passed on.
      - A `catch` that hides a failure, or `throw ex`, which loses the stack trace.

c_pitfalls:
  description: Bounds, lifetimes, overflow and unchecked results
  match:
    include: ["**/*.{c,h,cc,cpp,cxx,hh,hpp,hxx}"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - A read or write that can pass the end of its buffer.
      - Memory that is used after its life ends, freed twice, or leaked on an error path.
      - Arithmetic on a size that can overflow or change sign.
      - A result that can report a failure and is not checked.

ruby_pitfalls:
  description: Swallowed errors, unfiltered parameters and queries in loops
  match:
    include: ["**/*.rb"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - A `rescue` that hides a failure, or a `save` or `update` whose result is ignored.
      - Request parameters that reach a model, a query or `send` unfiltered.
      - A query for each item of a collection.

php_pitfalls:
  description: Loose comparisons, unescaped output and silenced errors
  match:
    include: ["**/*.php"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - `==`, `empty` or `in_array` where 0, "0" or "" gives the wrong answer.
      - Input that reaches HTML, SQL, `include` or `unserialize` as it is.
      - `@`, or a `false` result that is used as a value.

swift_pitfalls:
  description: Forced unwraps, retain cycles and work on the wrong thread
  match:
    include: ["**/*.swift"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - `!`, `try!` or `as!` that data from outside can make crash. Tests may.
      - A stored closure or delegate that keeps its owner alive.
      - The interface changed off the main actor, or slow work done on it.

shell_pitfalls:
  description: Unquoted words and failures that go unnoticed
  match:
    include: ["**/*.{sh,bash}"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      In the changed lines, report only these:
      - An expansion that breaks on a space, a glob character or an empty value.
      - A failed command, `cd` or part of a pipe after which the script goes on.
      - `rm` or an overwrite whose path can be empty or come from outside.

safe_migrations:
  description: A migration loses no data and works beside the code that is running
  match:
    include: ["**/{migrations,migrate}/**/*.{sql,py,rb,js,ts,php}"]
    exclude: ["**/{vendor,node_modules}/**", "**/*.generated.*"]
  review:
    strategy: matches_together
    instructions: |
      Report a migration that:
      - Drops, narrows or renames what the previous release still uses.
      - Fails on rows that exist, such as a required column with no default.
      - Locks or rewrites a table that may be large.
      - Existed before this change and is edited, so that databases which ran it will differ.

safe_workflows:
  description: A pull request cannot run code with the repository's secrets
  match:
    include: [".github/workflows/*.{yml,yaml}"]
  review:
    strategy: matches_together
    instructions: |
      Report a workflow that:
      - Puts a title, branch name, comment or other outside text into `run:` through an expression.
      - Runs a pull request's code under `pull_request_target` or `workflow_run`.
      - Gives its token write access that no step needs.
