"""The folder that holds everything: who sees what, uploads, jobs, export and restore."""
