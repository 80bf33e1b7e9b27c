<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:repro:{{ feed.package }}</id>
  <title>What broke and what was fixed in {{ feed.package }}</title>
  <author><name>repro</name></author>
  <updated>{{ feed.updated|moment }}</updated>
  <link rel="self" href="{{ base }}{{ link(paths.feed(feed.package)) }}"/>
  <link rel="alternate" href="{{ base }}{{ link(paths.package(feed.package)) }}"/>
  {% for entry in feed.entries %}
  {% set profile = entry.profile %}
  <entry>
    <id>{{ entry.id }}</id>
    <title type="text">{{ entry.words }}{{ " on GPU" if entry.device == "cuda" }}: {{ profile.case.table.title }}</title>
    <published>{{ entry.happened|moment }}</published>
    <updated>{{ entry.happened|moment }}</updated>
    <link rel="alternate" href="{{ base }}{{ link(paths.case(profile.case.id)) }}"/>
    <summary type="text">On {{ devices[profile.device] }}: {{ profile.verdict }}. {% if profile.advice.headline %}{{ profile.advice.headline }}. {% endif %}{{ profile.case.table.cause }}</summary>
  </entry>
  {% endfor %}
</feed>
