decisions: [{type: mute, bug: "4a4ecf99dd50", signatures: ["4a4ecf99dd50b729"]}]
