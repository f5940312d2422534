"""Which classifier is better on my data, how sure can I be, and why?"""
