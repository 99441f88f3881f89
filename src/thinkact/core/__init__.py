"""The vocabulary of thinkact: messages, events, tools, results and errors."""
