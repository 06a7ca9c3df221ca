"""Feishu and Lark: custom bots, the app bot, and its button presses."""
