"""One module for each wire protocol. Each has the same five names:

ENDPOINTS                  how the request paths that it serves end
messages(body)             the conversation, with one assistant message for each step played
side_response(path, body)  the answer to a request outside the conversation, otherwise None
reply(step, body)          a step, as the service would stream it
error(status)              a failure, as the service would word it

Some CLIs send instruction files and the git log in the user's name. `CONTEXT` is how such text
begins; it counts as a system message, so a marker in it starts no script.
"""
