<?xml version="1.0"?>
<!-- The KMS does not start without this file. -->
<configuration/>
