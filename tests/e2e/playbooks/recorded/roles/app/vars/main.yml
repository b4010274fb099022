shape: app var
