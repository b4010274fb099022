colour: app default
size: app default
