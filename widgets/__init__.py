"""One panel a file. A panel draws state and posts the operator's intents."""
