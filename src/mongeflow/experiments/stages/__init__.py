"""One thin entry point, `run(job)`, for each stage of the workflow."""
