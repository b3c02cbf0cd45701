"""Files on disk, and the pieces of them that the evaluator asks for."""
