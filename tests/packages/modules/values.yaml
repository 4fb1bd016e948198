greeterEnabled: true
