"""The `arduo` command."""
