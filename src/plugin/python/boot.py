"""modball's Jinja helper. Its code arrives on stdin."""
import sys


def boot() -> None:
    sys.path[:] = filter(None, sys.path)  # nothing is imported from the working directory
    import json
    greeting = json.loads(sys.stdin.buffer.readline())
    try:
        for name, source in greeting["modules"].items():
            sys.modules[name] = module = type(sys)(name)
            exec(compile(source, name, "exec"), vars(module))
    except Exception as error:
        with open(0, "w") as channel:
            print(json.dumps(str(error)), file=channel)
    else:
        module.main(greeting)


boot()
