"""The way to a model: the Model protocol, the conversation, the HTTP client and its wire formats."""
