"""The evaluator: an abstract interpreter over libcst trees that emits facts, and knows nothing of any rule."""
