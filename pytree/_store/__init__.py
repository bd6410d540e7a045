"""Saved models: a versioned zip of JSON and arrays, whose loading runs no code."""
