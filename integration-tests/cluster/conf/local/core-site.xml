<?xml version="1.0" encoding="UTF-8"?>
<!-- For scripts/hadoop without a cluster: FsShell fails if this file is missing. -->
<configuration/>
