"""From features to a blob: count, turn counts into tables, fit them into the budget."""
