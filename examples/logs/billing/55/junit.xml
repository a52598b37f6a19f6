<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="com.example.billing.InvoiceTest" tests="2" failures="0" errors="0" timestamp="2026-03-03T04:05:30">
  <testcase classname="com.example.billing.InvoiceTest" name="totalIncludesTax" time="0.093"/>
  <testcase classname="com.example.billing.InvoiceTest" name="dueDateSkipsHolidays" time="0.074"/>
</testsuite>
