"""Builds an XML tree, writes it out, parses that, and prunes the copy."""
import xml.etree.ElementTree as tree

feed = tree.Element("feed")
for number in range(400):
    channel = tree.SubElement(feed, "channel", name=f"channel-{number}")
    for i in range(150):
        entry = tree.SubElement(channel, "entry", id=f"{number}.{i}", score=str(i * 31 % 10))
        tree.SubElement(entry, "title").text = f"Entry {i} of channel {number}"
        tree.SubElement(entry, "body").text = "word " * (1 + i % 30)
copy = tree.fromstring(tree.tostring(feed))
for channel in copy:
    channel[:] = [entry for entry in channel if int(entry.get("score")) > 4]
print(sum(len(text) for text in copy.itertext()))
