"""The HTTP API and the web page behind `esdup serve`.

One process speaks HTTP and does no work on texts. It hands each request, as a job, to worker processes
that call the library. Workers import this package too, so it imports nothing itself.
"""
