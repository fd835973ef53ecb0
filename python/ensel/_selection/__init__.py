"""The calls that make an ensemble or judge a way of making one."""
