"""Short conversations for tests: `talk(user("Hi"), sh("ls", "a.txt"), said("One file."))`."""

import json


def user(text):
    return [{"role": "user", "content": text}]


def said(text):
    return [{"role": "assistant", "content": text}]


def tool(name, result, /, **arguments):
    """A call and its result, which is plain text or else is sent as JSON."""
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": content},
    ]


def sh(command, output="ok", code=0):
    """As Hermes reports a command."""
    return tool("terminal", {"output": output, "exit_code": code, "error": None}, command=command)


def bash(command, output="ok", code=0):
    """As Claude Code does."""
    return tool("Bash", f"Exit code {code}\n{output}" if code else output, command=command)


def ran(code, output="", error=None):
    result = {"status": "error" if error else "success", "output": output, "error": error}
    return tool("execute_code", result, code=code)


def wrote(path, content):
    return tool("write_file", {"bytes_written": len(content)}, path=path, content=content)


def patched(path, old, new):
    return tool("patch", {"success": True}, path=path, old_string=old, new_string=new)


def fenced(code, language="bash"):
    return f"```{language}\n{code}\n```"


def talk(*steps):
    return [message for step in steps for message in step]
