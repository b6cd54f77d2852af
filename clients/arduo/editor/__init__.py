"""`arduo edit`. The sources of `static/editor.js` are in `clients/editor/`."""
