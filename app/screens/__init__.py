"""The dialogs and screens over the cockpit. Each is imported when it is opened."""
