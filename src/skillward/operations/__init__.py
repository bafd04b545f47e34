"""The methods of `Library`, one module for each job.

Each method imports what it needs when it is called, since hooks start a process for each event.
"""
