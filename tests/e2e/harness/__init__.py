"""Everything that end-to-end tests share. A test module never imports another test module.

Start with `product`, which runs cutriage and reads its reports, and `processes`, which starts
processes and waits for conditions. The other modules each serve one subject.
"""
