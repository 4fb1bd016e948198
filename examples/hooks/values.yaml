rosterEnabled: true
