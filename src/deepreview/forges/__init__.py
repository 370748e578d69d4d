"""`review --post`: the review as a conversation in a pull request, which is also its memory."""
