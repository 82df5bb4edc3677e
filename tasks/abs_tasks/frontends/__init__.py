"""The ways in. They show a conversation's events and hold no logic."""
