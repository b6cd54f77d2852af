"""Markdown and MDX, with what site generators add to them."""
