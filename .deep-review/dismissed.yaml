# Findings that do not count. Delete an entry to bring its finding back.
version: 1
dismissed: 
- id: bc46a56952
  reason: Each API has its own wire format for a tool's result, and that is all that these methods hold.
  rule: entropy:duplicate
  severity: warning
  title: This block is repeated in src/deepreview/reviewers/openai_dialogue.py
  detail: Lines 137-139 (59 tokens) are also at src/deepreview/reviewers/openai_dialogue.py:91-93, src/deepreview/reviewers/openai_dialogue.py:150-152,
    with other names or literals.
  path: src/deepreview/reviewers/ollama_api.py
  line: 137
  code: '    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:'
  context: 'return Turn(reply.message.get("content") or "", calls, usage, ending)

    self._messages += [{"role": "tool", "tool_name": call.name, "content": text} for call, text in results]

    self._messages += said_by_user(remark)'
  cited:
    lines: 1
    digest: 2e779e7c9615
    copies: 1
